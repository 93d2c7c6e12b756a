const ITEM = 'turnkeep.theme';

/** Without a choice, the page follows the system. */
export function applyTheme(): void {
  document.documentElement.style.colorScheme = localStorage.getItem(ITEM) ?? '';
}

export function switchTheme(): void {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  if ((localStorage.getItem(ITEM) ?? system) !== system) localStorage.removeItem(ITEM);
  else localStorage.setItem(ITEM, system === 'dark' ? 'light' : 'dark');
  applyTheme();
}

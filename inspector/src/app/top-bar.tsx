import { useState } from 'preact/hooks';
import { Dialog } from '../ui/dialog.js';
import { signOut } from './key.js';
import { linkTo } from './route.js';
import { useShortcuts } from './shortcuts.js';
import { switchTheme } from './theme.js';

const PAGES = [
  ['sessions', 'Sessions'],
  ['users', 'Users'],
  ['merges', 'Merges'],
  ['jobs', 'Jobs'],
] as const;

const SHORTCUTS = [
  ['/', 'Search'],
  ['j k', 'Pick the next or the previous point'],
  ['] [', 'Pick the next or the previous compaction'],
  ['g', 'Go to the first event'],
  ['l', 'Follow the latest event'],
  ['?', 'Show this list'],
];

export function TopBar({ page, apps, app }: { page: string; apps: string[]; app: string | undefined }) {
  const [isHelping, setHelping] = useState(false);
  useShortcuts({
    '/': () => document.querySelector<HTMLElement>('input[type=search]')?.focus(),
    '?': () => setHelping(true),
  });
  return (
    <header class="top-bar">
      <a class="brand" href={linkTo('sessions')} aria-label="Turnkeep">
        <img src="./icon.svg" alt="" /> <span class="wide">Turnkeep</span>
      </a>
      <nav class="tabs" aria-label="Pages">
        {PAGES.map(([name, label]) => (
          <a key={name} href={linkTo(name)} aria-current={name.startsWith(page) ? 'page' : undefined}>
            {label}
          </a>
        ))}
      </nav>
      <div class="row end">
        {apps.length > 1 && (
          <select
            aria-label="App"
            value={app ?? apps[0]}
            onChange={(event) => location.assign(linkTo('sessions', { app: event.currentTarget.value }))}
          >
            {apps.map((name) => (
              <option key={name} value={name}>
                {name}
              </option>
            ))}
          </select>
        )}
        <button type="button" class="quiet wide" onClick={() => setHelping(true)}>
          Shortcuts
        </button>
        <button type="button" class="quiet" aria-label="Switch between light and dark" onClick={switchTheme}>
          <span class="theme-icon" />
        </button>
        <button type="button" class="quiet" onClick={signOut}>
          Sign out
        </button>
      </div>
      {isHelping && (
        <Dialog title="Keyboard shortcuts" onClose={() => setHelping(false)}>
          <dl class="pairs">
            {SHORTCUTS.flatMap(([keys, action]) => [
              <dt key={keys}>
                <kbd>{keys}</kbd>
              </dt>,
              <dd key={action}>{action}</dd>,
            ])}
          </dl>
          <button type="button" onClick={() => setHelping(false)}>
            Close
          </button>
        </Dialog>
      )}
    </header>
  );
}

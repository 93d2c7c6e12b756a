import { useEffect, useState } from 'preact/hooks';

/* The API key lasts as long as the tab. A new tab asks the open ones for it, so that a shared link opens at once. */

const ITEM = `turnkeep.key ${location.pathname}`;
const tabs = new BroadcastChannel(ITEM);
const changed = new EventTarget();

type Note = { type: 'ask' } | { type: 'key'; key: string } | { type: 'out' };

const tell = (note: Note): void => tabs.postMessage(note);
const storedKey = (): string | undefined => sessionStorage.getItem(ITEM) ?? undefined;

export function setKey(key: string | undefined): void {
  if (key === undefined) sessionStorage.removeItem(ITEM);
  else sessionStorage.setItem(ITEM, key);
  changed.dispatchEvent(new Event('change'));
}

export function signOut(): void {
  setKey(undefined);
  tell({ type: 'out' });
}

/** A fragment is never sent to a server, and replacing it keeps the key out of links that are copied later. */
function takeKeyFromAddress(): void {
  const [path = '', query] = location.hash.startsWith('#/')
    ? location.hash.split(/\?(.*)/)
    : ['#/', location.hash.slice(1)];
  const params = new URLSearchParams(query);
  const key = params.get('key');
  if (key === null) return;
  params.delete('key');
  history.replaceState(null, '', params.size > 0 ? `${path}?${params}` : path);
  setKey(key);
}

export function adoptKeys(): void {
  takeKeyFromAddress();
  addEventListener('hashchange', takeKeyFromAddress);
  tabs.onmessage = ({ data: note }: MessageEvent<Note>) => {
    const key = storedKey();
    if (note.type === 'out') setKey(undefined);
    if (note.type === 'ask' && key !== undefined) tell({ type: 'key', key });
    if (note.type === 'key' && key === undefined) setKey(note.key);
  };
  if (storedKey() === undefined) tell({ type: 'ask' });
}

export function useKey(): string | undefined {
  const [key, remember] = useState(storedKey);
  useEffect(() => {
    const update = () => remember(storedKey());
    update();
    changed.addEventListener('change', update);
    return () => changed.removeEventListener('change', update);
  }, []);
  return key;
}

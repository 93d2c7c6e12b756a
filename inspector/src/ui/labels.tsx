import type { ComponentChildren } from 'preact';
import { linkTo } from '../app/route.js';
import { duration } from '../text/numbers.js';

export type Tone = 'good' | 'warn' | 'bad' | 'summary';

export function Badge({ tone, children }: { tone?: Tone | undefined; children: ComponentChildren }) {
  return <span class={`badge ${tone ?? ''}`}>{children}</span>;
}

export function Live({ isLive }: { isLive: boolean }) {
  return <span class={isLive ? 'live on' : 'live'}>{isLive ? 'Live' : 'Not live'}</span>;
}

function relative(at: number): string {
  const ago = Date.now() - at;
  if (ago < 0) return `in ${duration(-ago)}`;
  return ago < 60_000 ? 'just now' : `${duration(ago)} ago`;
}

export function Time({ at, asClock }: { at: number; asClock?: boolean }) {
  const date = new Date(at);
  return (
    <time dateTime={date.toJSON()} title={date.toLocaleString()}>
      {asClock ? date.toLocaleTimeString([], { hourCycle: 'h23' }) : relative(at)}
    </time>
  );
}

export function UserLink({ id }: { id: string }) {
  return <a href={linkTo('user', { user: id })}>{id}</a>;
}

export function SessionLink({ user, id, seq }: { user: string; id: string; seq?: number }) {
  return <a href={linkTo('session', { user, id, event: seq })}>{seq === undefined ? id : `${id} #${seq}`}</a>;
}

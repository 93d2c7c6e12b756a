import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { counted } from '../text/numbers.js';

/** Each step shows this many times as much, so that a message of megabytes is never laid out by accident. */
const GROWTH = 100;

interface Props {
  text: string;
  /** How much is shown at first. */
  lines?: number;
  isCode?: boolean;
  decorate?: (text: string) => ComponentChildren;
}

export function LongText({ text, lines = 8, isCode, decorate }: Props) {
  const [scale, setScale] = useState(1);
  const most = lines * scale;
  const start = text
    .slice(0, most * 90)
    .split('\n', most)
    .join('\n');
  const shown = text.length - start.length < 40 ? text : start.trimEnd();
  const rest = text.length - shown.length;
  return (
    <div class={isCode ? 'text code' : 'text'}>
      {decorate ? decorate(shown) : shown}
      {rest > 0 && '…'}
      {(rest > 0 || scale > 1) && (
        <button type="button" class="link" onClick={() => setScale(rest > 0 ? scale * GROWTH : 1)}>
          {rest > 0 ? `Show more (${counted(rest, 'character')})` : 'Show less'}
        </button>
      )}
    </div>
  );
}

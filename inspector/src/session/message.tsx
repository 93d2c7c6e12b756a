import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { argumentsOf, jsonOf } from '../text/json.js';
import { Badge } from '../ui/labels.js';
import { LongText } from '../ui/long-text.js';
import type { Answer, Item, Row } from './rows.js';

interface Props<T> {
  row: Row<T>;
  /** What stands before an item: its number, if it has one. */
  numberOf?: (item: T) => ComponentChildren;
  /** More for the first line. */
  children?: ComponentChildren;
}

function Result<T extends Item>({ answer, numberOf }: { answer: Answer<T>; numberOf: Props<T>['numberOf'] }) {
  return (
    <div class="result" data-seq={answer.item.seq}>
      {numberOf?.(answer.item)}
      {answer.error && <Badge tone="bad">error</Badge>}
      <LongText isCode lines={3} text={answer.text || '(no output)'} />
    </div>
  );
}

function rawOf<T>({ item, exchanges }: Row<T>): string {
  const items = new Set([item, ...exchanges.flatMap(({ answers }) => answers.map((answer) => answer.item))]);
  return [...items].map((each) => jsonOf(each)).join('\n');
}

/** A message, with each of its calls beside that call's results. */
export function Message<T extends Item>({ row, numberOf, children }: Props<T>) {
  const [isRaw, setRaw] = useState(false);
  const { item, role = 'note', text, exchanges, strays } = row;
  const isBare = text === '' && exchanges.length + strays.length === 0;
  return (
    <article class={`message ${role}`} data-seq={item.seq}>
      <header class="row">
        {numberOf?.(item)}
        <span class="role">{row.role ?? 'no message'}</span>
        {children}
        <button type="button" class="link end" aria-pressed={isRaw} onClick={() => setRaw(!isRaw)}>
          JSON
        </button>
      </header>
      {isRaw && <LongText isCode lines={40} text={rawOf(row)} />}
      {isBare && row.role && <p class="muted">No text: reasoning, or an empty message.</p>}
      {text && <LongText text={text} lines={role === 'system' ? 3 : 8} />}
      {exchanges.map(({ name, input, answers }, index) => (
        <div key={index} class="exchange">
          <div class="call">
            <strong>{name}</strong>
            <LongText isCode lines={2} text={argumentsOf(input)} />
          </div>
          <div>
            {answers.map((answer, place) => (
              <Result key={place} answer={answer} numberOf={numberOf} />
            ))}
            {answers.length === 0 && <p class="result muted">No result here</p>}
          </div>
        </div>
      ))}
      {strays.map((answer, index) => (
        <div key={index} class="exchange alone">
          <Result answer={answer} numberOf={undefined} />
        </div>
      ))}
    </article>
  );
}

import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { useAction } from '../data/use-action.js';
import { Dialog } from './dialog.js';
import { Failure } from './states.js';

/** A button for something that does no harm. */
export function Action({ label, run }: { label: string; run: () => Promise<unknown> }) {
  const action = useAction();
  return (
    <>
      <button type="button" disabled={action.isBusy} onClick={() => action.run(run)}>
        {label}
      </button>
      {action.error && <Failure error={action.error} />}
    </>
  );
}

interface Question {
  label: string;
  title: string;
  isDangerous?: boolean;
  /** A text to ask for, which `run` is given. */
  field?: { label: string; initial?: string; accepts?: (text: string) => boolean };
  run: (text: string) => Promise<unknown>;
  children: ComponentChildren;
}

function Asking({ label, title, isDangerous, field, run, children, onClose }: Question & { onClose(): void }) {
  const [text, setText] = useState(field?.initial ?? '');
  const action = useAction();
  const Input = field?.initial === undefined ? 'input' : 'textarea';
  function submit(event: Event): void {
    event.preventDefault();
    void action.run(() => run(text).then(onClose));
  }
  return (
    <Dialog title={title} onClose={onClose}>
      <form onSubmit={submit}>
        <p>{children}</p>
        {field && (
          <label for="answer">
            {field.label}
            <Input
              id="answer"
              value={text}
              onInput={(event: { currentTarget: { value: string } }) => setText(event.currentTarget.value)}
            />
          </label>
        )}
        {action.error && <Failure error={action.error} />}
        <div class="row end">
          <button type="button" onClick={onClose}>
            Cancel
          </button>
          <button
            type="submit"
            class={isDangerous ? 'primary danger' : 'primary'}
            disabled={action.isBusy || field?.accepts?.(text) === false}
          >
            {label}
          </button>
        </div>
      </form>
    </Dialog>
  );
}

/** A button that asks first. */
export function Ask(question: Question) {
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      <button type="button" class={question.isDangerous ? 'danger' : undefined} onClick={() => setAsking(true)}>
        {question.label}…
      </button>
      {isAsking && <Asking {...question} onClose={() => setAsking(false)} />}
    </>
  );
}

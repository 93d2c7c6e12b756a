import { fork } from 'node:child_process';
import { once } from 'node:events';
import { onTestFinished } from 'vitest';

export const say = (content) => ({ role: 'user', content });
export const answer = (content) => ({ role: 'assistant', content });

/** A conversation of about 50 tokens a message. */
export const chatter = (length) =>
  Array.from({ length }, (_, n) => (n % 2 ? answer : say)(`Message ${n}. ${'Some more words. '.repeat(10)}`));

interface Setup {
  options?: object;
  /** Runs here whenever the process calls its summariser, with the numbers of the events. */
  summarizer?: (seqs: number[]) => string | Promise<string>;
  /** Stops the process's clock at this time, until `keep.setTime`. */
  time?: number;
}

/** Opens the built library in another process. `keep` and `session(id)`, which is ada's, forward calls to it. */
export async function startProcess(url: string, { options, summarizer, time }: Setup = {}) {
  const setup = JSON.stringify({ url, options, time, summarizes: summarizer !== undefined });
  const child = fork(new URL('child.mjs', import.meta.url), [setup], { execArgv: [] });
  const calls = new Map();
  const exited = once(child, 'exit');
  async function kill() {
    child.kill('SIGKILL');
    await exited;
  }
  onTestFinished(kill);

  child.on('message', async ({ id, result, error, summarize }) => {
    if (summarize) child.send({ summary: await summarizer(summarize) }, () => {});
    else if (error) calls.get(id).reject(Object.assign(new Error(error.message), error));
    else calls.get(id)?.resolve(result);
  });
  const died = exited.then(() => Promise.reject(new Error('The process ended before it had opened the store')));
  await Promise.race([once(child, 'message'), died]);

  const forward = (session, method, args) =>
    new Promise((resolve, reject) => {
      calls.set(calls.size, { resolve, reject });
      child.send({ id: calls.size - 1, session, method, args });
    });
  const handle = (session?: string) =>
    new Proxy(
      {},
      {
        get:
          (_, method) =>
          (...args) =>
            forward(session, method, args),
      },
    );
  return { keep: handle(), session: handle, kill };
}

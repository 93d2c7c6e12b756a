import { fork } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';

export const CLI = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

/** All that a measured process inherits, so that it finds no model, key or tracing endpoint, and reports to nobody. */
export const ENVIRONMENT = {
  PATH: process.env.PATH,
  NODE_ENV: 'production',
  DO_NOT_TRACK: '1',
  MASTRA_TELEMETRY_DISABLED: '1',
  OTEL_SDK_DISABLED: 'true',
  LANGSMITH_TRACING: 'false',
  LANGCHAIN_TRACING_V2: 'false',
};

/** Loads a module in a process of its own, so that nobody pays for another's garbage or compiled code. */
export function startProcess(module, { node = process.execPath, flags = [] } = {}) {
  const child = fork(new URL('./worker.mjs', import.meta.url), [module.href], {
    execPath: node,
    execArgv: flags,
    env: ENVIRONMENT,
    stdio: ['ignore', 2, 2, 'ipc'],
  });
  const ended = once(child, 'exit');
  const died = ended.then(([code, signal]) => Promise.reject(new Error(`${module} ended with ${signal ?? code}`)));
  const waiting = new Map();
  const answerTo = (id) => Promise.race([died, new Promise((resolve) => waiting.set(id, resolve))]);
  child.on('message', (answer) => waiting.get(answer.id)(answer));

  const ready = answerTo(0);
  ready.catch(() => undefined);
  let calls = 0;
  return {
    async call(name, ...args) {
      await ready;
      const id = ++calls;
      child.send({ id, name, args });
      const { result, error } = await answerTo(id);
      if (error) throw new Error(error);
      return result;
    },
    async stop() {
      if (child.connected) child.disconnect();
      await ended;
    },
    async kill() {
      child.kill();
      await ended;
    },
  };
}

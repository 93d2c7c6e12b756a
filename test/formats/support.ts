import { type Format, formatOf } from '../../src/formats/index.js';

/** A format, with short ways to make a request and to complete a step. */
export function using(name: Format) {
  const format = formatOf(name);
  return {
    format,
    request: (messages: unknown[], more = {}) =>
      format.request({ system: undefined, leading: [], messages, cache: false, ...more }),
    interrupt(reply: unknown, given: unknown[] = []) {
      const { calls } = format.outline(reply);
      return format.answers({ calls, given, unanswered: calls, text: 'Interrupted' });
    },
  };
}

export const shorten = (text: string) => text.slice(0, 30);

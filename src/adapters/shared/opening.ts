/** Whether a text looks like the message that the store puts before the tail: profile, task progress and summary. */
export function isOpening(text: unknown): text is string {
  return typeof text === 'string' && /^<([a-z_]+)>\n/.test(text) && /\n<\/[a-z_]+>$/.test(text);
}

/**
 * The model counts in messages, and the library in tokens. With messages of about 400 tokens, these options make three
 * fit beside a summary and a profile, make the third call for a summary, and make a cut keep one.
 */
export const SESSION_OPTIONS = {
  budget: 1560,
  compaction: { keep: 0.4, maxSummaryTokens: 120, previewAbove: 1560, summarizerWindow: 32_000 },
};

/** Names a message wherever it turns up: in a context, a model's input or a memory. */
export const labelOf = (life, seq) => `life ${life} message ${seq}`;
export const labelIn = (text) => /^life \d+ message \d+/.exec(text)?.[0];
export const messageOf = (life, seq) => ({ role: 'user', content: `${labelOf(life, seq)}${' and'.repeat(390)}` });

/** One fact for each message, so that the user's memories show what has been extracted. */
export const factsOf = ({ events }) => events.map(({ seq, text }) => ({ text: labelIn(text), sources: [seq] }));

/** A summariser whose every text is a name, under which it remembers all the messages that went into that text. */
export function traceableSummarizer() {
  const made = [];
  const sourcesOf = (text) => made[/summary no\. (\d+)/.exec(text)?.[1]] ?? [];
  const sourcesFor = ({ previous, events }) => [...sourcesOf(previous), ...events.map(({ text }) => labelIn(text))];
  return { sourcesOf, sourcesFor, summarize: (input) => `summary no. ${made.push(sourcesFor(input)) - 1}` };
}

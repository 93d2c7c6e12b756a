import type { Recalled } from '../../api/recall.js';
import { encode } from '../../base/codec.js';
import type { MessageFormat } from '../../formats/format.js';
import { plainText } from '../../formats/plain-text.js';
import { previewOf, previewOfRequest, withReferences } from '../../formats/text/preview.js';
import { countMessage } from '../../formats/text/tokens.js';
import type { ViewKey } from '../../storage/branch.js';
import { Pin } from '../../storage/events.js';
import { type Layout, type Opening, openingText, tagged } from '../../storage/layout.js';
import type { Loaded } from '../../storage/messages.js';
import type { EpochRecalls } from '../../storage/recalls.js';
import { hostedCallsIn } from './hosted-calls.js';
import { applyMasks, type Limited } from './mask.js';
import { type MediaReview, reviewMedia, showable } from './media.js';
import { OpenCalls } from './open-calls.js';
import type { RecallNote } from './recall-notes.js';
import { eventsOf, type Step, stepsOf } from './steps.js';
import { brokenSteps, untied } from './untie.js';

const INTERRUPTED = 'This call was interrupted before its result was recorded. It may or may not have taken effect.';
const INTERRUPTED_TOKENS = 48;
/** The most that a format adds for one short message of its own. */
const FILLER_TOKENS = 12;

/** Everything that determines a context. */
export interface RenderInput {
  format: MessageFormat;
  view: ViewKey;
  epoch: number;
  layout: Layout;
  opening: Opening;
  carried: Loaded[];
  /** What `layout.restated` names, as the opening shows it. */
  restated: Loaded[];
  tail: Loaded[];
  /** What each request recalled. Undefined while recall is off. */
  recalled?: EpochRecalls<RecallNote> | undefined;
  interrupt: boolean;
}

export interface Rendered {
  leading: unknown[];
  messages: unknown[];
  tokens: number;
  bytes: number;
  openCalls: string[];
  /** What the latest request recalled. */
  recalled: Recalled[];
  /** True if a further message could change these, not just extend them: a result may replace an interruption, for example. */
  unsettled: boolean;
  /** False if no message can hold a lone surrogate, so the repair can be skipped. Stored JSON writes them as `\u` escapes. */
  suspect: boolean;
  media: MediaReview;
}

function isOutdated({ layout, epoch, view }: RenderInput, { seq, row }: Loaded): boolean {
  if (seq <= layout.signedAfter) return true;
  // A reply appended without `epoch` is assumed to answer the current context of its own branch.
  return row.epoch === null ? row.branch !== view : row.epoch !== epoch;
}

function limitOn({ squeeze, previewAbove }: Layout, { seq, row, outline, limit }: Limited): number {
  const none = Number.POSITIVE_INFINITY;
  if (row.pin !== Pin.none) return none;
  const squeezed = squeeze && seq <= squeeze.through && !squeeze.spared.includes(seq) ? squeeze.limit : none;
  if (squeeze?.attached?.seq === seq) return Math.max(squeezed, squeeze.attached.limit);
  return Math.min(squeezed, outline.role === 'tool' ? (limit ?? previewAbove) : none);
}

/** The latest preview of each message. Planning renders several times, and a preview reads all of a large message. */
const previews = new WeakMap<object, { limit: number; value: unknown; tokens: number }>();

function previewOnce(format: MessageFormat, { message, seq, outline }: Loaded, limit: number) {
  const known = previews.get(message as object);
  if (known?.limit === limit) return known;
  const made = (outline.role === 'user' ? previewOfRequest : previewOf)(format, message, seq, limit);
  previews.set(message as object, { ...made, limit });
  return made;
}

/** Applies the epoch's limits to one message, and adds its size to `total`. Returns undefined if nothing of it is left. */
function present(renderInput: RenderInput, event: Loaded, total: Rendered): unknown {
  const { format, layout } = renderInput;
  const { seq, row } = event;
  let { message } = event;
  let { tokens } = row;
  if (event.outline.role === 'assistant' && isOutdated(renderInput, event)) {
    message = format.withoutReasoning(message);
    tokens -= row.signed_tokens;
    if (message === undefined) return undefined;
  }
  const whole = message;
  if (seq < layout.mediaFrom && row.pin === Pin.none) {
    message = withReferences(format, message, seq);
    if (message !== whole) tokens = countMessage(format, message);
  }
  const limit = limitOn(layout, event);
  if (tokens > limit) ({ value: message, tokens } = previewOnce(format, { ...event, message }, limit));
  total.tokens += tokens;
  total.bytes += message === whole ? row.bytes : Buffer.byteLength(encode(message, 'message'));
  return message;
}

function addNote({ format }: RenderInput, text: string, total: Rendered): void {
  const note = format.note(text);
  total.messages.push(note);
  total.tokens += countMessage(format, note);
}

/** Before a request of the user, adds the note of what it recalled. */
function addRecalled({ format, recalled }: RenderInput, { seq, outline, row }: Loaded, total: Rendered): void {
  if (!recalled || outline.role !== 'user' || row.erased) return;
  const note = recalled.recalls.find((recall) => recall.seq === seq);
  total.recalled = note?.quotes.map(({ item }) => item) ?? [];
  if (!note?.text) return;
  total.messages.push(format.note(note.text));
  total.tokens += note.tokens;
  total.bytes += Buffer.byteLength(note.text);
}

/** Drops reasoning at the end of a reply. Providers refuse reasoning that no model output follows. */
function withoutTrailingReasoning(reply: Loaded[]): Loaded[] {
  if (!reply.at(-1)?.outline.needsFollower) return reply;
  return reply.slice(0, reply.findLastIndex(({ outline }) => !outline.needsFollower) + 1);
}

/** Removes the results that answer no open call. Returns the rest of the message, and each removed result as text. */
function splitOrphans(
  renderInput: RenderInput,
  { event, orphans }: Step['results'][number],
  total: Rendered,
): [unknown, string[]] {
  const { format } = renderInput;
  if (orphans.length === 0) return [present(renderInput, event, total), []];
  const message = present(renderInput, event, { ...total });
  const rest = format.withoutResults(message, orphans);
  if (rest !== undefined) total.tokens += countMessage(format, rest);
  if (rest !== undefined) total.bytes += Buffer.byteLength(encode(rest, 'message'));
  const { results } = format.content(message);
  const texts = orphans.map((index) => {
    const { id, name } = event.outline.results[index] ?? {};
    const heading = `A tool's output for an earlier call (${[name, id].filter(Boolean).join(' ')}), not the user's words:`;
    return tagged('late_tool_result', `${heading}\n${results[index]?.text}`);
  });
  return [rest, texts];
}

function addStep(renderInput: RenderInput, step: Step, isLast: boolean, total: Rendered): void {
  const { messages } = total;
  for (const event of withoutTrailingReasoning(step.reply)) {
    addRecalled(renderInput, event, total);
    const message = present(renderInput, event, total);
    if (message !== undefined) messages.push(message);
  }
  if (step.calls.length + step.results.length === 0) return;

  const parts = step.results.map((result) => splitOrphans(renderInput, result, total));
  const given = parts.flatMap(([rest]) => (rest === undefined ? [] : [rest]));
  const orphans = parts.flatMap(([, texts]) => texts);
  const staysOpen = isLast && step.answerable && !renderInput.interrupt && orphans.length === 0;
  const open = step.unanswered?.list() ?? [];
  const unanswered = staysOpen ? [] : open;
  if (staysOpen) total.openCalls = open.map(({ id, name }) => id ?? name);
  if (step.answerable && open.length > 0 && !(staysOpen && given.length === 0)) total.unsettled = true;

  const hasAnswers =
    step.calls.length > 0 || step.results.some((it) => it.orphans.length < it.event.outline.results.length);
  if (hasAnswers && given.length + unanswered.length > 0) {
    messages.push(...renderInput.format.answers({ calls: step.calls, given, unanswered, text: INTERRUPTED }));
    total.tokens += unanswered.length * INTERRUPTED_TOKENS;
  }
  if (orphans.length > 0) addNote(renderInput, orphans.join('\n'), total);
  if (!hasAnswers) messages.push(...given);
}

/** Repeats a message from before the cut. A call, a result or reasoning is invalid without its step, so it becomes text. */
function addCarried(renderInput: RenderInput, event: Loaded, total: Rendered): void {
  const { role, calls, needsFollower, links } = event.outline;
  addRecalled(renderInput, event, total);
  const standsAlone = role !== 'tool' && calls.length === 0 && !needsFollower && !links;
  const message = present(renderInput, event, standsAlone ? total : { ...total });
  if (message === undefined) return;
  if (standsAlone) total.messages.push(message);
  else addNote(renderInput, tagged('pinned_message', plainText(renderInput.format.content(message))), total);
}

/** Groups messages into steps that the provider accepts once this epoch has shortened them and left out old reasoning. */
function wholeSteps(renderInput: RenderInput, events: Loaded[], running: OpenCalls, total: Rendered): Step[] {
  const { format } = renderInput;
  const before = running.list();
  const steps = stepsOf(events, format.splitsReplies, running);
  const calls = hostedCallsIn(steps);
  total.unsettled ||= calls.some(({ state }) => state === 'pending');
  const broken = brokenSteps(format, steps, calls, {
    shown: (event) => present(renderInput, event, { ...total }),
    isOutdated: (event) => isOutdated(renderInput, event),
  });
  if (broken.length === 0) return steps;
  return stepsOf(untied(format, events, calls, broken), format.splitsReplies, new OpenCalls(before));
}

/** Adds the pins, the current request and what is still in force from before the cut, in their original order. */
function addFromBeforeCut(renderInput: RenderInput, carried: Loaded[], running: OpenCalls, total: Rendered): void {
  const waiting = [...carried];
  for (const step of wholeSteps(renderInput, renderInput.restated, running, total)) {
    const earlier = waiting.filter(({ seq }) => seq < (eventsOf(step)[0]?.seq ?? 0));
    for (const event of waiting.splice(0, earlier.length)) addCarried(renderInput, event, total);
    addStep(renderInput, step, false, total);
  }
  for (const event of waiting) addCarried(renderInput, event, total);
}

/** Builds a context's messages: the opening, then the tail as valid steps. It is pure, which is what keeps the prefix stable. */
export function render(renderInput: RenderInput): Rendered {
  const { format, layout } = renderInput;
  const rules = { format, model: layout.model, mediaAbove: layout.mediaAbove };
  const carried = renderInput.carried.map((event) => showable(rules, event));
  const tail = applyMasks(format, layout, renderInput.tail).map((event) => showable(rules, event));
  const tokens = layout.promptTokens + layout.openingTokens;
  const events = [...carried, ...tail];
  const suspect = [...renderInput.restated, ...events].some(({ row }) => row.message.includes('\\u'));
  const total: Rendered = {
    leading: [],
    messages: [],
    tokens,
    bytes: 0,
    openCalls: [],
    recalled: [],
    unsettled: false,
    suspect,
    media: { omitted: [], isAcceptable: true },
  };

  // In a view of several branches, one branch's leading system message may follow another's conversation.
  const leads = ({ row }: Loaded): boolean => row.pin === Pin.leading;
  const firstOther = events.findIndex((event) => !leads(event));
  const leading = firstOther < 0 ? events.length : firstOther;
  total.leading = events.slice(0, leading).map((event) => present(renderInput, event, total));

  const opening = openingText(renderInput.opening);
  if (opening) total.messages.push(format.note(opening));
  const running = new OpenCalls();
  addFromBeforeCut(renderInput, carried.slice(leading), running, total);
  const steps = wholeSteps(renderInput, tail.slice(Math.max(0, leading - carried.length)), running, total);
  for (const step of steps) addStep(renderInput, step, step === steps.at(-1), total);
  // More items may join a reply that has no results yet, and one with a broken tie takes the reasoning from all of them.
  const last = steps.at(-1);
  total.unsettled ||= format.splitsReplies && last?.reply[0]?.outline.role === 'assistant' && last.results.length === 0;
  total.media = reviewMedia(rules, [...renderInput.carried, ...renderInput.tail], total);

  const mended = format.mend(total, layout);
  total.leading = mended.leading;
  total.messages = mended.messages;
  total.tokens += mended.added * FILLER_TOKENS;
  total.unsettled ||= mended.unsettled;
  return total;
}

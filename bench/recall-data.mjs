// Reads LoCoMo's locomo10.json, LongMemEval's longmemeval_s.json, or JSON Lines of users as returned here:
// { sessions: [{ at, turns: [{ role, author?, text }] }], questions: [{ text, at?, evidence: [[session, turn]] }] }
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';

export function readUsers(path) {
  const bytes = readFileSync(path);
  const text = (path.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString().trim();
  const records = text.startsWith('[') ? JSON.parse(text) : text.split('\n').map((line) => JSON.parse(line));
  return records
    .map((record) => (record.qa ? fromLocomo(record) : record.haystack_sessions ? fromLongMemEval(record) : record))
    .map((user) => ({ ...user, questions: user.questions.filter(({ evidence }) => evidence.length > 0) }))
    .filter(({ questions }) => questions.length > 0);
}

/** Both speakers are people, so both are users. Category 5 is left out: its questions have no answer. */
function fromLocomo({ conversation, qa }) {
  const places = new Map();
  const sessions = Object.keys(conversation)
    .filter((key) => /^session_\d+$/.test(key))
    .map((key, session) => ({
      at: Date.parse(conversation[`${key}_date_time`].replace(/(.+) on (.+)/, '$2 $1 UTC')),
      turns: conversation[key].map(({ speaker, dia_id, text, blip_caption }, turn) => {
        places.set(dia_id, [session, turn]);
        return { role: 'user', author: speaker, text: blip_caption ? `${text} ${blip_caption}` : text };
      }),
    }));
  const evidenceOf = (ids) => (ids.join(' ').match(/D\d+:\d+/g) ?? []).map((id) => places.get(id)).filter(Boolean);
  const questions = qa
    .filter(({ category }) => category !== 5)
    .map(({ question, evidence }) => ({ text: question, evidence: evidenceOf(evidence) }));
  return { sessions, questions };
}

function fromLongMemEval({ question, question_date, haystack_dates, haystack_sessions }) {
  const timeOf = (date) => Date.parse(`${date.replace(/\(\w+\)/, '')} UTC`);
  const sessions = haystack_sessions.map((turns, session) => ({
    at: timeOf(haystack_dates[session]),
    turns: turns.map(({ role, content }) => ({ role, text: content })),
  }));
  const evidence = haystack_sessions.flatMap((turns, session) =>
    turns.flatMap(({ has_answer }, turn) => (has_answer ? [[session, turn]] : [])),
  );
  return { sessions, questions: [{ text: question, at: timeOf(question_date), evidence }] };
}

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Quint's trace format as plain data: sets become sorted arrays, and maps objects. */
function fromItf(_key, value) {
  if (value?.['#bigint']) return Number(value['#bigint']);
  if (value?.['#set']) return value['#set'].toSorted((a, b) => a - b);
  if (value?.['#map']) return Object.fromEntries(value['#map']);
  return value;
}

/** A state of the model, with the action that led to it and that action's random choices. */
function stepOf(state) {
  const { 'mbt::actionTaken': action, 'mbt::nondetPicks': picks } = state;
  const lastPart = (name) => name.split('::').at(-1);
  const variables = Object.fromEntries(Object.entries(state).map(([name, value]) => [lastPart(name), value]));
  const { sessions, tasks, context } = variables;
  const { worker, name, count, seq } = Object.fromEntries(
    Object.entries(picks).map(([pick, { tag, value }]) => [lastPart(pick), tag === 'Some' ? value : undefined]),
  );
  return { action: lastPart(action), worker, name, count, seq, sessions, tasks, context };
}

/** What happens in a trace: each action with what it changed, and with what happened while its worker waited. */
function situationsIn(steps) {
  const situations = new Set();
  const meanwhile = {};
  for (const [index, step] of steps.slice(1).entries()) {
    const { action, worker, sessions, tasks } = step;
    const before = steps[index];
    const task = before.tasks[worker];
    const resumes = /^(commit|fail|crash)/.test(action);
    const name = resumes ? task.name : step.name;
    const differs = (field) => JSON.stringify(sessions[name][field]) !== JSON.stringify(before.sessions[name][field]);
    const effect = `${action} ${['extractedThrough', 'summaries'].filter(differs)}`;
    situations.add(`${effect} ${sessions[name].summaries.slice(-2).map(({ final, active }) => [final, active])}`);
    if (resumes) {
      for (const other of meanwhile[worker]) situations.add(`${task.job} ${effect} after ${other}`);
    } else if (action.startsWith('start')) {
      situations.add(
        `${effect} ${before.sessions[name].extraction.holder && 'x'} ${before.sessions[name].compaction.holder && 'c'}`,
      );
    }
    for (const [other, waiting] of Object.entries(tasks)) {
      if (other === worker && (resumes || task.job === '')) meanwhile[other] = [];
      else if (waiting.name === name || action === 'erase')
        meanwhile[other]?.push(`${effect} ${waiting.name === name}`);
    }
  }
  return situations;
}

/**
 * A replay is much slower than a simulation, so this takes only `count` of the folder's traces: each time, the one with
 * the most situations that those before it have seldom met.
 */
export function mostVariedTraces({ folder, count }) {
  const candidates = readdirSync(folder).map((file) => {
    const steps = JSON.parse(readFileSync(join(folder, file), 'utf8'), fromItf).states.map(stepOf);
    return { number: Number.parseInt(file, 10), steps, situations: [...situationsIn(steps)] };
  });
  const met = new Map();
  const novelty = ({ situations }) => situations.reduce((sum, one) => sum + 0.1 ** (met.get(one) ?? 0), 0);
  return Array.from({ length: count }, () => {
    const scores = candidates.map(novelty);
    const [best] = candidates.splice(scores.indexOf(Math.max(...scores)), 1);
    for (const one of best.situations) met.set(one, (met.get(one) ?? 0) + 1);
    return best;
  });
}

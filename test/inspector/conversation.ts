/** A question and its answer for each of `count` turns. */
export function turns(count) {
  return Array.from({ length: count }, (_, index) => [
    { role: 'user', content: `Question ${index + 1}: where has the parcel got to since we last spoke about it?` },
    { role: 'assistant', content: `Answer ${index + 1}: ${'it has left one depot for the next. '.repeat(4)}` },
  ]).flat();
}

/** Plays the turns as an agent does, and returns the context that each answer was given. */
export async function converse(session, count, view = {}) {
  const sent = [];
  for (const message of turns(count)) {
    if (message.role === 'assistant') sent.push(await session.context(view));
    await session.append([message]);
  }
  return sent;
}

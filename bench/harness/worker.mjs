// The far side of startProcess(): calls the exports of one module on request.
const exported = await import(process.argv[2]);

process.on('message', async ({ id, name, args }) => {
  try {
    process.send({ id, result: await exported[name](...args) });
  } catch (error) {
    process.send({ id, error: error?.stack ?? String(error) });
  }
});
process.on('disconnect', () => process.exit());
process.send({ id: 0 });

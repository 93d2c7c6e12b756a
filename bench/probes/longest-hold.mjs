// Loaded into a server. It answers each message with the longest that the event loop was held since the last, in ms.
import { monitorEventLoopDelay } from 'node:perf_hooks';

const delays = monitorEventLoopDelay({ resolution: 2 });
delays.enable();
process.on('message', () => {
  process.send(delays.max / 1e6);
  delays.reset();
});
process.channel.unref();

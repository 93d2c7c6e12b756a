export { type ChatOptions, streamChat } from './chat.js';
export { runTurn, type TurnOptions, type TurnSettings } from './turn.js';
export { uiMessages } from './ui-messages.js';

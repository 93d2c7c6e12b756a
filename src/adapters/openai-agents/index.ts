export { TurnkeepSession, type TurnkeepSessionOptions } from './session.js';

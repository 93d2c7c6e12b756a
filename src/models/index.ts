import type { ModelOptions } from '../api/models.js';
import type { Runtime } from '../runtime.js';
import { type Check, callable } from '../values/check.js';

const extractor: Check<ModelOptions['extractor']> = (value, path) =>
  value === false ? value : callable<ModelOptions['extractor']>()(value, path);

/** The checks of `ModelOptions`. */
export const modelFields = { summarizer: callable<ModelOptions['summarizer']>(), extractor };

export function modelsOf(options: ModelOptions): Pick<Runtime, 'summarizer' | 'extractor'> {
  return { summarizer: options.summarizer, extractor: options.extractor };
}

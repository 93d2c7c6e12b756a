// What a code block in the docs may use without setting it up.
declare const keep: import('turnkeep').Keep;
declare const user: import('turnkeep').User;
declare const chat: import('turnkeep').Session;
declare const session: import('turnkeep').Session;
declare const open: typeof import('turnkeep').open;
declare const model: import('ai').LanguageModel;
declare const signedInUser: string;

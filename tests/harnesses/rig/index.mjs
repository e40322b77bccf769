export { startModel } from "./model.mjs";
export { probe } from "./probe.mjs";
export { ALL_HARNESSES, HARNESSES } from "./programs.mjs";
export { BINARY, REPOSITORY, createProject } from "./project.mjs";
export * from "./steps.mjs";
export { converse } from "./converse.mjs";

#!/usr/bin/env node
// The compile cache covers only modules loaded after it is enabled, so the CLI is imported last. Node 20 has no such cache.
const nodeModule: { enableCompileCache?: () => void } = require("node:module");

nodeModule.enableCompileCache?.();
void import("./main.js");

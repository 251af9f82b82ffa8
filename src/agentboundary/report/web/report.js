// Starts the audit report, whose source is its own file.

import { fileSource } from "./file_source.js";
import { showEvidence } from "./evidence.js";

await showEvidence(document.querySelector("main"), fileSource());

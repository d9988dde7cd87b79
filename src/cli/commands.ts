import { backupCommand } from './commands/backup.js';
import { callCommand } from './commands/call.js';
import { exportCommand } from './commands/export.js';
import { importCommand } from './commands/import.js';
import { serveCommand } from './commands/serve.js';
import { statusCommand } from './commands/status.js';
import { tailCommand } from './commands/tail.js';
import { verifyCommand } from './commands/verify.js';

export const COMMANDS = [
  serveCommand,
  importCommand,
  callCommand,
  tailCommand,
  statusCommand,
  exportCommand,
  verifyCommand,
  backupCommand,
];

import { approvalsCommand } from './commands/approvals.js';
import { auditCommand } from './commands/audit.js';
import { backupCommand } from './commands/backup.js';
import { callCommand } from './commands/call.js';
import { connectCommand } from './commands/connect.js';
import { expectCommand } from './commands/expect.js';
import { exportCommand } from './commands/export.js';
import { fightsCommand } from './commands/fights.js';
import { importCommand } from './commands/import.js';
import { openCommand } from './commands/open.js';
import { producersCommand } from './commands/producers.js';
import { reportCommand } from './commands/report.js';
import { rescueCommand } from './commands/rescue.js';
import { runCommand } from './commands/run.js';
import { serveCommand } from './commands/serve.js';
import { setupCommand } from './commands/setup.js';
import { sqlCommand } from './commands/sql.js';
import { statusCommand } from './commands/status.js';
import { stdioCommand } from './commands/stdio.js';
import { stopCommand } from './commands/stop.js';
import { tailCommand } from './commands/tail.js';
import { verifyCommand } from './commands/verify.js';

export const COMMANDS = [
  serveCommand,
  stopCommand,
  openCommand,
  importCommand,
  callCommand,
  runCommand,
  tailCommand,
  expectCommand,
  statusCommand,
  fightsCommand,
  reportCommand,
  sqlCommand,
  exportCommand,
  verifyCommand,
  backupCommand,
  rescueCommand,
  connectCommand,
  approvalsCommand,
  auditCommand,
  producersCommand,
  setupCommand,
  stdioCommand,
];

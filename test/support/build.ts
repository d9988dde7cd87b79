import { execSync } from 'node:child_process';

// The sealing thread and the command under test run from dist.
export default function build() {
  execSync('npm run --silent build', { stdio: 'inherit' });
}

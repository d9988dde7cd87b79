import { AfterlogError, quote } from '../../common/errors.js';
import { MODULES, type Module } from '../../config/permission-settings.js';
import type { Tool } from '../../tools/tool.js';
import type { Tools } from './methods.js';

/** Reads the value of `--modules` or `?modules=`, which may be repeated. Naming none means all of them. */
export function parseModules(given: string | string[] = []): Module[] {
  // PowerShell can pass `a,b` on as `a b`.
  const names = String(given).match(/[^\s,]+/g) ?? [];
  const modules = names.map((name) => {
    const module = MODULES.find((known) => known === name.toLowerCase());
    if (module) return module;
    const message = `There is no module ${quote(name)}. The modules are ${MODULES.join(', ')}.`;
    throw new AfterlogError('invalid_argument', message);
  });
  return MODULES.filter((module) => modules.length === 0 || modules.includes(module));
}

/** Narrows the toolbox to the modules that a client asked for. Its permissions still apply to what is left. */
export function withModules(toolbox: Tools, modules: Module[]): Tools {
  const isChosen = ({ module }: Tool) => modules.includes(module);
  const list: Tools['list'] = (caller) => toolbox.list(caller).filter(isChosen);
  return {
    list,
    async call(caller, name, ...rest) {
      // The owner's list has every tool, so the toolbox still explains one that the policy has switched off.
      const tool = toolbox.list('owner').find((candidate) => candidate.name === name);
      if (tool && isChosen(tool)) return toolbox.call(caller, name, ...rest);
      const cause = tool
        ? `${name} is in the module ${tool.module}, which this client's modules (${modules.join(',')}) leave out.`
        : `There is no tool ${quote(name)}.`;
      const names = list(caller).map((listed) => listed.name);
      throw new AfterlogError('unknown_tool', `${cause} The tools are ${names.join(', ') || 'all switched off'}.`);
    },
  };
}

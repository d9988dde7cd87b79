// What the settings hide from agents, and where they hide less than the owner may think.
import { quote } from '../common/errors.js';
import { channelsNamed, isKnownChannel } from '../events/channels.js';
import type { PrivacyRule } from '../events/privacy.js';
import { MODULES, type Module, type PermissionSettings } from './permission-settings.js';

/** The events that a module's tools serve. The other modules serve all events, so denying them hides none. */
const EVENTS_OF_MODULE: Partial<Record<Module, Partial<PrivacyRule>>> = {
  combat: { kinds: ['combat'] },
  packets: { kinds: ['packet'] },
  push: { types: ['push'] },
};

export const MODULES_WITH_EVENTS = MODULES.filter((module) => module in EVENTS_OF_MODULE);

/** The modules whose events are hidden because reading them is denied. */
export function hiddenModules({ modules }: PermissionSettings): Module[] {
  return MODULES_WITH_EVENTS.filter((module) => {
    const rule = modules[module];
    return (typeof rule === 'object' ? rule.read : rule) === 'deny';
  });
}

/** `exempt` is the module of a tool whose own rule overrides that module's. */
export function agentPrivacyRule(permissions: PermissionSettings, exempt?: Module): PrivacyRule {
  const denied = hiddenModules(permissions).flatMap((module) => (module !== exempt && EVENTS_OF_MODULE[module]) || []);
  return {
    kinds: [...permissions.hiddenKinds, ...denied.flatMap(({ kinds = [] }) => kinds)],
    types: denied.flatMap(({ types = [] }) => types),
    channels: permissions.hiddenChannels.flatMap(channelsNamed),
  };
}

export function unknownChannelWarnings({ hiddenChannels }: PermissionSettings): string[] {
  return hiddenChannels
    .filter((name) => !isKnownChannel(name))
    .map(
      (name) =>
        `permissions.hiddenChannels has the unknown channel ${quote(name)}, which hides only chat of that very name. Check it against the chatTypes that get_chat_log lists.`,
    );
}

export function unlistedModuleWarnings({ modules, hiddenKinds }: PermissionSettings): string[] {
  const isHidden = (module: Module) => hiddenKinds.some((kind) => EVENTS_OF_MODULE[module]?.kinds?.includes(kind));
  return MODULES_WITH_EVENTS.filter((module) => modules[module] === 'off' && !isHidden(module)).map(
    (module) =>
      `permissions.modules.${module} is "off", which only unlists its tools: agents can still read its events with query_events. To hide them, set "deny".`,
  );
}

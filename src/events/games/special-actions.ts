// Actions that analyses treat apart. Decoders mark their events, and these ids also serve for fights stored unmarked.

const hexIds = (ids: string) => new Set(ids.split(' '));

/** FFXIV's Attack and Shot. */
export const FFXIV_AUTO_ATTACKS = hexIds('7 8');

/** WoW's Auto Shot, a wand's Shoot, and Auto Attack. Melee swings have no cast. */
export const WOW_AUTO_ATTACKS = new Set(['75', '5019', '6603']);

/** FFXIV's limit breaks up to patch 7.0: those that roles share, then the jobs' own in order of release. */
export const FFXIV_LIMIT_BREAKS = hexIds(
  'C5 C6 C7 C8 C9 CA CB CC CD CE CF D0 108E 108F 1090 1091 1092 1093 1094 1095 1096 1097 1098 ' +
    '1EB5 1EB6 42D1 42D2 611A 611B 8832 8833',
);

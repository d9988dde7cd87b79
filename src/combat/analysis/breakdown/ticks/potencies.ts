// What is known of FFXIV's ticking statuses before any tick is seen. It is only the first guess of a fit, so a potency
// that a patch has changed makes an estimate less exact, and a status that is missing here is still found.

const hexOf = (id: string | undefined) => Number(id).toString(16).toUpperCase();

/** Reads pairs such as `1871:80`: the game's decimal id, and a potency. Events have the ids in hex. */
function potencies(pairs: string): [string, number][] {
  return [...pairs.matchAll(/(\d+):(\d+)/g)].map(([, id, potency]) => [hexOf(id), Number(potency)]);
}

export interface Potencies {
  /** Of one tick, by status. It is 0 for a common status that has no part in the summed ticks. */
  ticks: Map<string, number>;
  /** Of a frequent action of each job that has DoTs. Its hits show how strong the player is. */
  references: Map<string, number>;
}

const DOTS = potencies(`
  Aero 143:30, Aero II 144:50, Dia 1871:80
  Bio 179:20, Bio II 189:40, Biolysis 1895:80, Baneful Impaction 3883:140
  Combust 838:50, Combust II 843:60, Combust III 1881:70
  Eukrasian Dosis 2614:40, II 2615:60, III 2616:80, Eukrasian Dyskrasia 3897:40
  Venomous Bite 124:15, Windbite 129:20, Caustic Bite 1200:20, Stormbite 1201:25
  Thunder 161:45, II 162:30, III 163:50, IV 1210:35, High Thunder 3871:60, II 3872:40
  Higanbana 1228:50, Chaos Thrust 118:40, Chaotic Spring 2719:45, Demolish 246:70, Bioblaster 1866:50
  Circle of Scorn 248:30, Goring Blade 725:65, Sonic Break 1837:60, Bow Shock 1838:60
  Stun 2:0, Reprisal 1193:0, Feint 1195:0, Addle 1203:0, Dismantled 860:0, Wildfire 861:0, Chain Stratagem 1221:0
  Vulnerability Up 638:0, Trick Attack 3254:0, Dokumori 3849:0, Kunai's Bane 3906:0, Death's Design 2586:0`);

const HOTS = potencies(`
  Regen 158:250, Medica II 150:150, Medica III 3880:175, Divine Aura 3904:200
  Whispering Dawn 315:80, Angel's Whisper 1874:80, Seraphism 3885:100
  Aspected Benefic 835:250, Aspected Helios 836:150, Helios Conjunction 3894:175, Opposition 1879:100
  Wheel of Fortune 956:100, Physis 2617:100, Physis II 2620:130, Kerakeia 2938:100
  Aurora 1835:300, Equilibrium 2681:200, Shake It Off 2108:100, Knight's Benediction 2676:250
  Everlasting Flight 1868:100, Undying Flame 2705:200, Crest of Time Returned 2598:50, Improvisation 2695:100
  inside Asylum 1912:0, inside Sacred Soil 299:0`);

const REFERENCES = potencies(`
  Glare 16533:290, Glare III 25859:340, Broil III 16541:255, Broil IV 25865:310, Malefic IV 16555:230
  Fall Malefic 25871:270, Dosis III 24312:370, Burst Shot 16495:220, Xenoglossy 16507:890, Hakaze 7477:200
  Gyofu 36963:240, Raiden Thrust 16479:320, Fast Blade 9:220, Keen Edge 16137:300`);

/** Endwalker rescaled most potencies, and took the summoner's and the ninja's DoTs away. */
const ENDWALKER_AT = Date.UTC(2021, 11, 3);

const EARLIER_TICKS = potencies(`
  Dia 1871:60, Biolysis 1895:70, Combust III 1881:60, Caustic Bite 1200:40, Stormbite 1201:50, Higanbana 1228:40
  Circle of Scorn 248:35, Goring Blade 725:85, Sonic Break 1837:90, Bow Shock 1838:90, Shadow Fang 508:90
  Bio III 1214:45, Miasma III 1215:45, Inferno 314:20, Regen 158:200, Medica II 150:100, Whispering Dawn 315:120`);

const EARLIER_REFERENCES = potencies(`
  Glare 16533:300, Broil III 16541:280, Malefic IV 16555:250, Burst Shot 16495:230, Xenoglossy 16507:750
  Fast Blade 9:200, Keen Edge 16137:200, Ruin III 3579:200, Spinning Edge 2240:220`);

const CURRENT: Potencies = { ticks: new Map([...DOTS, ...HOTS]), references: new Map(REFERENCES) };
const EARLIER: Potencies = {
  ticks: new Map([...CURRENT.ticks, ...EARLIER_TICKS]),
  references: new Map([...REFERENCES, ...EARLIER_REFERENCES]),
};
const NONE: Potencies = { ticks: new Map(), references: new Map() };

export function potenciesFor({ game, startedAt }: { game?: string; startedAt: number }): Potencies {
  if (game !== 'ffxiv') return NONE;
  return startedAt < ENDWALKER_AT ? EARLIER : CURRENT;
}

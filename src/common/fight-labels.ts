// How a fight is shown. The commands, the dashboard and the report need this too, and may not import `combat`.

/** Joins the names of twins or a council. */
export const BETWEEN_BOSSES = ' & ';

/** A fight's name with its difficulty, for people. */
export const titleOf = ({ name = '', difficultyName }: { name?: string; difficultyName?: string }) =>
  difficultyName ? `${name} (${difficultyName})` : name;

type Rated = { difficulty?: number; difficultyName?: string };

/** A difficulty's name, or else its number. */
export const difficultyOf = ({ difficulty, difficultyName }: Rated) =>
  difficultyName ?? (difficulty ? `difficulty ${difficulty}` : undefined);

/** As `titleOf`, but also with a difficulty that has no name. */
export const fullTitleOf = (fight: Rated & { name?: string }) =>
  titleOf({ name: fight.name, difficultyName: difficultyOf(fight) });

/** How much of the fight was left: the boss's HP, or that of all its bosses. */
export const hpLeftOf = (fight: { bossHpPercent?: number; combinedHpPercent?: number }) =>
  fight.combinedHpPercent ?? fight.bossHpPercent;

export type EncounterCommand = never;

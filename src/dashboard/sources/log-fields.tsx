import { Field } from '../ui/inputs.js';

/** How to read a log, for a form that imports or follows one. */
export function LogFields({ formats }: { formats: string[] }) {
  return (
    <>
      <Field label="Format">
        <select name="format">
          <option value="">From the content</option>
          {formats.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </Field>
      <Field label="Year, for dates without one">
        <input name="year" type="number" min={1970} max={9999} />
      </Field>
      <Field label="Time zone, for times without one">
        <input name="timeZone" list="time-zones" placeholder="Europe/Berlin" />
      </Field>
      <label class="whole">
        <input type="checkbox" name="keepRaw" /> Keep each original line (<code>--keep-raw</code>)
      </label>
      <label class="whole">
        <input type="checkbox" name="includeLobby" /> Keep lobby packets, which hold the login token
      </label>
    </>
  );
}

export const TimeZones = () => (
  <datalist id="time-zones">
    {Intl.supportedValuesOf('timeZone').map((zone) => (
      <option key={zone} value={zone} />
    ))}
  </datalist>
);

/** Gives the values of `LogFields` their types, and leaves a form's other values as they are. */
export const withLogOptions = ({ year, keepRaw, includeLobby, ...others }: Record<string, string>) => ({
  ...others,
  year: year === undefined ? undefined : Number(year),
  keepRaw: keepRaw === undefined ? undefined : true,
  includeLobby: includeLobby === undefined ? undefined : true,
});

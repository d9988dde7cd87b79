import { Observable, type Subscription } from 'rxjs';
import type { ConnectorSettings } from '../connectors/connectors.js';

/** Emits the configured connectors that this node should run. Nodes identify a connector by its name. */
export function leasedConnectors(
  configured: Observable<ConnectorSettings[]>,
  runs: (name: string) => Observable<boolean>,
): Observable<ConnectorSettings[]> {
  return new Observable((subscriber) => {
    const claims = new Map<string, Subscription>();
    const held = new Set<string>();
    let wanted: ConnectorSettings[] = [];
    const tell = () => subscriber.next(wanted.filter(({ name }) => held.has(name)));
    const claim = (name: string) =>
      runs(name).subscribe((isHeld) => {
        if (isHeld) held.add(name);
        else held.delete(name);
        tell();
      });

    return configured.subscribe((connectors) => {
      wanted = connectors;
      tell();
      for (const [name, claimed] of claims) {
        if (wanted.some((connector) => connector.name === name)) continue;
        claimed.unsubscribe();
        claims.delete(name);
        held.delete(name);
      }
      for (const { name } of wanted) {
        if (!claims.has(name)) claims.set(name, claim(name));
        subscriber.add(claims.get(name));
      }
    });
  });
}

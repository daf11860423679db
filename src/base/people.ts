import { groupBy, type Values } from './values.js';

export interface Person {
  id: string;
  name?: string;
  email?: string;
  roles: string[];
  manager?: string;
  active: boolean;
  attributes: Values;
}

/**
 * A snapshot of the users. A deleted user is inactive and not listed. An id that was never listed counts as an active
 * user with no roles.
 */
export class People {
  private readonly byId: Map<string, Person>;
  private readonly tombstones: Map<string, Person>;
  private readonly byRole: Map<string, { role: string; id: string }[]>;

  constructor(listed: Person[], deleted: Person[] = []) {
    this.byId = new Map(listed.map((person) => [person.id, person]));
    this.tombstones = new Map(deleted.map((person) => [person.id, { ...person, active: false }]));
    const active = listed.filter((person) => person.active);
    const memberships = active.flatMap(({ id, roles }) => roles.map((role) => ({ role, id })));
    this.byRole = groupBy(memberships, ({ role }) => role);
  }

  get(id: string): Person {
    return this.byId.get(id) ?? this.tombstones.get(id) ?? { id, roles: [], active: true, attributes: {} };
  }

  /** Whether the user is listed, active or not. */
  has(id: string): boolean {
    return this.byId.has(id);
  }

  ids(): string[] {
    return [...this.byId.keys()];
  }

  roles(): string[] {
    return [...this.byRole.keys()];
  }

  /** The active members of a role. */
  membersOf(role: string): string[] {
    return (this.byRole.get(role) ?? []).map(({ id }) => id);
  }
}

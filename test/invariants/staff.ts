export const STARTER = 'sam';
export const MANAGER = 'mia';
export const UNLISTED = 'ghost';
export const COLLEAGUES = ['ann', 'bob', 'cat'];

const person = (id, roles = [], more = {}) => ({ id, roles, active: true, attributes: {}, ...more });

/** The people at the start of a sequence. The starter has a role that decides, and one member has left. */
export const STAFF = [
  person(STARTER, ['finance'], { manager: MANAGER }),
  person(MANAGER),
  ...COLLEAGUES.map((id) => person(id)),
  person('fay', ['finance']),
  person('fred', ['finance']),
  person('finn', ['finance']),
  person('leo', ['legal']),
  person('gone', ['finance'], { active: false }),
  person('root'),
];

export const isActive = (staff, id) => staff.find((listed) => listed.id === id)?.active ?? true;

export const isUnassigned = (task) => task.users.length + task.roles.length === 0;

/** The active people whom a task names, except those that it bars. */
export function holdersOf(staff, task) {
  const isNamed = ({ id, roles }) =>
    isUnassigned(task) || task.users.includes(id) || roles.some((role) => task.roles.includes(role));
  return staff
    .filter((one) => one.active && isNamed(one) && !task.barred.includes(one.id))
    .map(({ id }) => id);
}

/** Who refused, where and why, to follow the word "refused". Without `by`, the decision was cut short. */
export function describeRefusal(refusal: { activityId: string; by?: string; comment?: string }): string {
  const { activityId, by, comment } = refusal;
  if (by === undefined) return `at ${activityId}, which closed with no decision`;
  return `by ${by} at ${activityId}${comment ? `: ${comment.replace(/[\t\r\n]+/g, ' ')}` : ''}`;
}

// All that gh may change, for both of GitHub's APIs. GitHub keeps adding ways to merge, so nothing passes that is not
// listed here, down to the fields. `state` is left out on purpose: it would close a pull request or an issue.
import { isRecord } from "../../base/objects.js";

/** A request that is not on these lists. Its message names it, and may quote the run. */
export class Forbidden extends Error {}

interface Write {
  fields: string[];
  /** A review counts as a comment only with this field set to `COMMENT`. */
  isReview?: boolean;
}

export interface RestWrite extends Write {
  method: string;
  /** Below `/repos/OWNER/NAME`. `N` is a number. */
  path: string;
}

export interface Mutation extends Write {
  /** The field of its input that has the id of what it changes. */
  subject: string;
}

const TEXT = ["title", "body"];

export const REST_WRITES: RestWrite[] = [
  { method: "POST", path: "/pulls", fields: [...TEXT, "head", "head_repo", "base", "draft", "maintainer_can_modify"] },
  { method: "PATCH", path: "/pulls/N", fields: [...TEXT, "base", "maintainer_can_modify"] },
  { method: "POST", path: "/pulls/N/requested_reviewers", fields: ["reviewers", "team_reviewers"] },
  { method: "POST", path: "/pulls/N/reviews", fields: ["body", "commit_id", "comments", "event"], isReview: true },
  {
    method: "POST",
    path: "/pulls/N/comments",
    fields: [
      "body",
      "commit_id",
      "path",
      "position",
      "line",
      "side",
      "start_line",
      "start_side",
      "in_reply_to",
      "subject_type",
    ],
  },
  { method: "POST", path: "/pulls/N/comments/N/replies", fields: ["body"] },
  { method: "PATCH", path: "/pulls/comments/N", fields: ["body"] },
  { method: "POST", path: "/issues", fields: [...TEXT, "labels", "assignees", "milestone", "type"] },
  { method: "PATCH", path: "/issues/N", fields: [...TEXT, "labels", "assignees", "milestone", "type"] },
  { method: "POST", path: "/issues/N/labels", fields: ["labels"] },
  { method: "POST", path: "/issues/N/assignees", fields: ["assignees"] },
  { method: "POST", path: "/issues/N/comments", fields: ["body"] },
  { method: "PATCH", path: "/issues/comments/N", fields: ["body"] },
];

const METADATA = [...TEXT, "labelIds", "assigneeIds", "milestoneId", "projectIds"];

export const MUTATIONS: ReadonlyMap<string, Mutation> = new Map(
  Object.entries({
    createPullRequest: {
      subject: "repositoryId",
      fields: [...TEXT, "baseRefName", "headRefName", "headRepositoryId", "draft", "maintainerCanModify"],
    },
    updatePullRequest: { subject: "pullRequestId", fields: [...METADATA, "baseRefName", "maintainerCanModify"] },
    markPullRequestReadyForReview: { subject: "pullRequestId", fields: [] },
    convertPullRequestToDraft: { subject: "pullRequestId", fields: [] },
    requestReviews: { subject: "pullRequestId", fields: ["userIds", "teamIds", "botIds", "union"] },
    requestReviewsByLogin: { subject: "pullRequestId", fields: ["userLogins", "teamSlugs", "botLogins", "union"] },
    addPullRequestReview: {
      subject: "pullRequestId",
      fields: ["body", "commitOID", "threads", "comments", "event"],
      isReview: true,
    },
    addPullRequestReviewThreadReply: { subject: "pullRequestReviewThreadId", fields: ["body"] },
    createIssue: { subject: "repositoryId", fields: [...METADATA, "issueTemplate", "issueTypeId"] },
    updateIssue: { subject: "id", fields: [...METADATA, "issueTypeId"] },
    addComment: { subject: "subjectId", fields: ["body"] },
    updateIssueComment: { subject: "id", fields: ["body"] },
    addLabelsToLabelable: { subject: "labelableId", fields: ["labelIds"] },
    removeLabelsFromLabelable: { subject: "labelableId", fields: ["labelIds"] },
    addAssigneesToAssignable: { subject: "assignableId", fields: ["assigneeIds"] },
    removeAssigneesFromAssignable: { subject: "assignableId", fields: ["assigneeIds"] },
    replaceActorsForAssignable: { subject: "assignableId", fields: ["actorIds", "actorLogins"] },
  }),
);

/** Throws unless `input` has only the write's fields, and those in `more`. */
export function checkFields(what: string, input: unknown, write: Write, more: string[] = []): Record<string, unknown> {
  if (!isRecord(input)) throw new Forbidden(`${what} without an object for its input`);
  // probe gh-fields-listed: undefined
  const other = Object.keys(input).find((name) => !write.fields.includes(name) && !more.includes(name));
  if (other !== undefined) throw new Forbidden(`${what} with ${other}`);
  // probe gh-never-approves: false
  if (write.isReview && input.event !== "COMMENT") throw new Forbidden(`${what} that is more than a comment`);
  return input;
}

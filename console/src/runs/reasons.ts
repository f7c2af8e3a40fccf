/** Korean for the server's reasons why a run waits or is paused. What is not listed shows as it came. */
import type { Language } from "../language";

/** The first that fits is taken. `{1}` is any text, and `{r1}` is itself a reason. */
const KOREAN: [english: string, korean: string][] = [
  ["using `{1}` while `{2}` is down ({3}), and {r4}", "`{2}` 장애로 `{1}` 사용 중({3}), {4}"],
  ["using `{1}` while `{2}` is down ({3})", "`{2}` 장애로 `{1}` 사용 중({3})"],
  ["{r1} (tool `{2}`)", "{1} (도구 `{2}`)"],
  ["waiting for credits that calls in flight hold", "진행 중인 호출에 묶인 크레딧을 기다리는 중"],
  ["waiting for its turn: the model is busy with other runs", "모델이 다른 실행을 처리하고 있어 차례를 기다리는 중"],
  ["waiting for the configured rate limit", "설정된 속도 제한으로 대기 중"],
  ["waiting for the provider's rate limit", "제공자의 속도 제한으로 대기 중"],
  ["waiting for the provider's rate limit: {1}", "제공자의 속도 제한으로 대기 중: {1}"],
  ["waiting for the provider, to try again: {1}", "제공자에 다시 요청하려고 대기 중: {1}"],
  ["waiting to try rows again", "행을 다시 시도하려고 대기 중"],
  ["waiting for calls in flight", "진행 중인 호출을 기다리는 중"],
  [
    "waiting for a worker: no worker can call provider `{1}`, which this model needs",
    "워커를 기다리는 중: 이 모델의 제공자 `{1}`에 연결할 수 있는 워커가 없습니다",
  ],
  [
    "waiting for a worker: each is set aside for rows that may kill workers",
    "워커를 기다리는 중: 모든 워커가 비정상 종료의 원인으로 의심되는 행을 맡고 있습니다",
  ],
  ["waiting for a worker that has it set up", "이 도구가 설정된 워커를 기다리는 중"],
  ["waiting for a worker with a newer version of rowcall", "더 새로운 버전의 워커를 기다리는 중"],
  [
    "running rows one at a time, to find the one that kills workers",
    "워커를 비정상 종료시키는 행을 찾으려고 한 행씩 실행하는 중",
  ],
  ["waiting for the queue: {1}", "큐를 기다리는 중: {1}"],
  ["waiting for `rowcall serve`, which is not running", "`rowcall serve`가 실행되기를 기다리는 중"],
  ["waiting for the workflow's models or tools", "워크플로우의 모델이나 도구를 기다리는 중"],
  ["waiting, because {1}", "대기 중: {1}"],

  ["it was asked to", "요청에 따라 일시 정지함"],
  [
    "the budget of {1} credits has {2} left, and the next call may cost {3}",
    "예산 {1} 크레딧 중 {2} 크레딧이 남았고, 다음 호출에는 최대 {3} 크레딧이 듭니다",
  ],
  [
    "the balance of space `{1}` is {2} credits, and the next call may cost {3}",
    "`{1}` 스페이스의 잔액은 {2} 크레딧이고, 다음 호출에는 최대 {3} 크레딧이 듭니다",
  ],
  ["the space's balance ran out, though it has been changed since", "스페이스 잔액이 소진된 뒤 잔액이 변경되었습니다"],
  ["row after row failed in the same way: {1}", "여러 행이 같은 이유로 실패했습니다: {1}"],
  [
    "{1} calls were lost or timed out, and the provider may bill them all the same",
    "호출 {1}회가 유실되거나 시간을 초과했으며, 제공자가 요금을 청구할 수 있습니다",
  ],
  ["the tool `{1}` cannot be used: {2}", "`{1}` 도구를 쓸 수 없습니다: {2}"],
  ["the tool `{1}` failed for row after row: {2}", "`{1}` 도구가 여러 행에서 잇달아 실패했습니다: {2}"],
  ["the tool `{1}` has answered only with errors: {2}", "`{1}` 도구가 오류만 반환했습니다: {2}"],
  ["the space may no longer use model `{1}`", "이 스페이스에서는 더 이상 `{1}` 모델을 쓸 수 없습니다"],
  ["the space may no longer use the tool `{1}`", "이 스페이스에서는 더 이상 `{1}` 도구를 쓸 수 없습니다"],
  ["the row that it is a part of has failed", "이 실행을 시작한 상위 행이 실패했습니다"],
  ["the run that it is a part of has stopped", "상위 실행이 멈췄습니다"],
  ["the workflow cannot go on: ask its space", "워크플로우를 계속할 수 없습니다. 발행한 스페이스에 문의하세요"],
];

const PATTERNS = KOREAN.map(([english, korean]) => ({
  pattern: new RegExp(`^${english.replace(/[()]/g, "\\$&").replace(/\{r?\d\}/g, "(.*?)")}$`, "s"),
  english,
  korean,
}));

export function reasonIn(language: Language, reason: string): string {
  const found = language === "ko" && PATTERNS.find(({ pattern }) => pattern.test(reason));
  if (!found) return reason;
  const parts = found.pattern.exec(reason)!;
  return found.korean.replace(/\{(\d)\}/g, (_, place: string) => {
    const part = parts[Number(place)]!;
    return found.english.includes(`{r${place}}`) ? reasonIn(language, part) : part;
  });
}

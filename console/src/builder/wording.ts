/** Korean for the types and settings that the server describes in English. What is not listed shows as it came. */
import { useLanguage } from "../language";
import type { NodeType, Schema } from "./model/catalog";

type Words = [label: string, hint?: string];

const TYPES = new Map<string, Words>(
  Object.entries({
    start: ["시작", "워크플로우의 시작점입니다. 채팅 메시지나 폼의 필드를 입력으로 받습니다."],
    end: ["종료", "워크플로우의 출력을 정합니다. 텍스트 하나 또는 여러 필드입니다."],
    llm: ["LLM", "모델을 한 번 호출하며, 도구도 쓸 수 있습니다. 스키마의 최상위 필드도 출력이 됩니다."],
    transform: ["변환기", "이전 노드의 출력을 스키마, 다음 도구의 인자 또는 텍스트로 모델이 변환합니다."],
    tool: ["도구", "기본 도구, 커스텀 도구 또는 MCP 도구 하나를 호출합니다."],
    rag: ["RAG", "벡터 저장소에서 질의와 가장 가까운 구절을 찾습니다."],
    set_state: ["상태 설정", "경로의 값이나 JavaScript로 상태의 키를 설정합니다."],
    condition: ["조건 분기", "위에서부터 처음 참인 조건의 핸들로, 모두 거짓이면 `else`로 갑니다."],
    loop: ["반복", "`body`에서 `next`까지의 노드를 반복한 뒤 `exit` 또는 `max_reached`로 갑니다."],
    agent_prompt: [
      "에이전트 프롬프트",
      "주 데이터셋의 행마다 프롬프트를 실행합니다. 데이터셋이 없으면 한 번 실행합니다.",
    ],
    tool_list: ["도구 목록", "연결된 LLM과 에이전트 프롬프트가 쓸 도구를 고릅니다."],
    dataset: ["데이터셋", "파일, 저장된 데이터셋 또는 직접 쓴 행으로 된 표입니다."],
    document: ["문서", "에이전트가 도구로 검색하고 읽을 수 있는 문서입니다."],
    python: ["파이썬", "연결된 데이터셋을 DataFrame으로 받아 샌드박스에서 Python을 실행합니다."],
    text_output: ["텍스트 출력", "값이나 데이터셋을 사람이 읽기 좋은 텍스트로 바꿉니다."],
  } satisfies Record<string, Words>),
);

const SETTINGS = new Map<string, Words>(
  Object.entries({
    description: ["설명"],
    budget: ["예산", "한 번의 실행에 쓸 수 있는 최대 크레딧입니다."],
    state: ["상태", "키는 영문, 숫자, `_`만 쓸 수 있고 숫자로 시작할 수 없습니다."],
    input: ["입력"],
    output: ["출력"],
    model: ["모델"],
    preset: ["프리셋"],
    schema: ["출력 스키마", "답변이 따라야 할 JSON Schema입니다. 최상위 필드는 노드의 출력이 됩니다."],
    max_output_tokens: ["최대 출력 토큰"],
    fallback: ["대체 모델", "모델에 장애가 있는 동안 대신 씁니다."],
    temperature: ["온도"],
    seed: ["시드"],
    stop: ["중단 문자열"],
    reasoning_effort: ["추론 강도"],
    prompt: ["프롬프트"],
    system: ["지침"],
    tools: ["도구"],
    max_turns: ["최대 턴 수", "도구를 쓰는 실행 한 번에서 모델을 호출하는 최대 횟수입니다."],
    request: ["변환 요청", "입력을 어떻게 바꿀지 자연어로 적습니다."],
    ports: ["데이터셋 포트"],
    answers: ["답변의 수", "행마다 생성할 답변의 개수입니다."],
    output_column: ["출력 열 이름"],
    per_row: ["행마다 실행", "프롬프트에 컬럼이 없어도 행마다 실행합니다."],
    files: ["파일 컬럼", "이미지와 PDF가 들어 있는 컬럼입니다."],
    on_error: ["오류가 나면", "`fail`은 실패로 끝내고, `continue`는 계속 진행합니다."],
    tool: ["도구"],
    arguments: ["인자"],
    store: ["벡터 저장소"],
    query: ["질의"],
    limit: ["최대 문서 수"],
    min_score: ["최소 점수", "점수가 더 낮은 문서는 제외합니다."],
    set: ["값 설정", "키마다 새 값을 주는 JavaScript입니다. 예: `state.counter + 1`"],
    from: ["입력값", "이 경로의 값을 저장합니다. 예: `LLM.result`"],
    key: ["상태 키", "비워 두면 입력값 경로의 마지막 이름을 씁니다."],
    value: ["값 변환", "입력값을 `value`로 받아 바꾸는 JavaScript입니다."],
    cases: ["조건", "CEL로 적습니다. 예: `LLM.score >= 80`"],
    exit_when: ["종료 조건", "반복이 끝날 때마다 평가하는 CEL입니다. 예: `state.counter >= 3`"],
    max_iterations: ["최대 반복 횟수"],
    file: ["파일"],
    dataset: ["데이터셋"],
    rows: ["행", "행마다 컬럼과 값을 적습니다. 값에는 템플릿을 쓸 수 있습니다."],
    title: ["제목"],
    text: ["텍스트"],
    code: ["코드", "`dataset`, `input`, `state`를 쓸 수 있습니다."],
  } satisfies Record<string, Words>),
);

const korean = (words: Map<string, Words>, key: string): Words | undefined =>
  useLanguage.getState().language === "ko" ? words.get(key) : undefined;

export const spelledOut = (key: string): string => key.charAt(0).toUpperCase() + key.slice(1).replaceAll("_", " ");

export const typeTitle = (type: NodeType): string =>
  korean(TYPES, type.name)?.[0] ?? type.schema["x-title"] ?? (spelledOut(type.name) || "?");
export const typeHint = (type: NodeType): string => korean(TYPES, type.name)?.[1] ?? type.description;

export const settingLabel = (key: string): string => korean(SETTINGS, key)?.[0] ?? spelledOut(key);

/** A default is shown in the field itself. */
export function settingHint(key: string, schema: Schema): string {
  const english = (schema.description ?? "").replace(schema["x-default"] === undefined ? /^$/ : /\s*Default: .*/, "");
  const words = korean(SETTINGS, key);
  return words ? (words[1] ?? "") : english;
}

"""workflow.yaml in LangGraph, with its Postgres checkpointer: a thread a row.

Its default durability writes a node's checkpoint while the next node runs.
"""

# mypy: disable-error-code="import-not-found"

from typing import Any, TypedDict

import table
import uvloop
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.graph import END, START, StateGraph
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool

POOL = 20


class State(TypedDict):
    review: str
    answer: str


async def classify(state: State) -> dict[str, str]:
    return {"answer": await table.ask(table.INSTRUCTION + state["review"])}


def node(verb: str) -> Any:
    async def ask(state: State) -> dict[str, str]:
        return {"answer": await table.ask(f"{verb}: {state['answer']} {state['review']}")}

    return ask


async def branch(state: State) -> str:
    return "Thank" if state["answer"] < "8" else "Apologise"


async def answer_rows(rows: table.Rows) -> table.Rows:
    builder = StateGraph(State).add_node(classify).add_edge(START, "classify")
    builder.add_conditional_edges("classify", branch, ["Thank", "Apologise"])
    edges = {"Thank": "Shorten", "Apologise": "Shorten", "Shorten": "Translate", "Translate": "Check", "Check": END}
    for verb, following in edges.items():
        builder.add_node(verb, node(verb)).add_edge(verb, following)
    settings = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}
    pool: Any = AsyncConnectionPool(table.DATABASE, min_size=POOL, kwargs=settings, open=False)
    async with pool:
        checkpointer = AsyncPostgresSaver(pool)
        await checkpointer.setup()
        graph = builder.compile(checkpointer=checkpointer)

        async def answer(row: str, review: str) -> str:
            state = await graph.ainvoke(State(review=review, answer=""), {"configurable": {"thread_id": row}})
            return str(state["answer"])

        return await table.answer_each(rows, answer)


def answer_share(rows: table.Rows) -> table.Rows:
    return uvloop.run(answer_rows(rows))


if __name__ == "__main__":
    table.answer_table(answer_share)

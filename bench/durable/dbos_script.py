"""workflow.yaml in DBOS: a workflow a row, and a step a node. Workflows are called directly, which spares a queue."""

# mypy: disable-error-code="import-not-found, untyped-decorator"

import os

import table
import uvloop
from dbos import DBOS, SetWorkflowID

# Also the number of threads. With the default of a thread for each row in flight, they fight over the interpreter.
POOL = 10


@DBOS.step()
async def node(prompt: str) -> str:
    return await table.ask(prompt)


@DBOS.workflow()
async def workflow(review: str) -> str:
    answer: str = await node(table.INSTRUCTION + review)
    for verb in ("Thank" if answer < "8" else "Apologise", "Shorten", "Translate", "Check"):
        answer = await node(f"{verb}: {answer} {review}")
    return answer


async def answer(row: str, review: str) -> str:
    with SetWorkflowID(row):
        return str(await workflow(review))


def answer_share(rows: table.Rows) -> table.Rows:
    DBOS(
        config={
            "name": "bench",
            "system_database_url": table.DATABASE.replace("postgres:", "postgresql:", 1),
            # Or each process would recover the workflows that the other is running.
            "executor_id": str(os.getpid()),
            "sys_db_pool_size": POOL,
            "max_executor_threads": POOL,
            "log_level": "WARNING",
        }
    )
    DBOS.launch()
    try:
        return uvloop.run(table.answer_each(rows, answer))
    finally:
        DBOS.destroy()


if __name__ == "__main__":
    table.answer_table(answer_share)

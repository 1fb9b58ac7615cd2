"""Run by Alembic, on the connection and in the transaction that `server.store.schema` opens."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
with context.begin_transaction():
    context.run_migrations()

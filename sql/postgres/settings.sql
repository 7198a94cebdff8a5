-- Takes nothing. Makes our literals and the fetched values exact, whatever the server's defaults.
-- LOCAL, because behind a pooler the connection goes on to another client. The time zone stays
-- the user's, and so does the order of day and month, which DateStyle = ISO does not touch.
-- The transaction is idle while the search runs in DuckDB.
-- JIT is off because compiling the CASE of a large model takes longer than running it.
SET LOCAL standard_conforming_strings = on;
SET LOCAL DateStyle = 'ISO';
SET LOCAL extra_float_digits = 3;
SET LOCAL idle_in_transaction_session_timeout = 0;
SET LOCAL jit = off

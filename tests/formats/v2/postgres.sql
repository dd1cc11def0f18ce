CREATE TABLE winterleaf_ranges_v2 (
    key_id bytea NOT NULL,
    first_index numeric(20) NOT NULL,
    next_index numeric(20) NOT NULL,
    end_index numeric(20) NOT NULL,
    server text NOT NULL,
    writer bigint NOT NULL,
    import_id bytea NOT NULL,
    awaited boolean NOT NULL,
    resumes_by_itself boolean NOT NULL,
    returned bytea NOT NULL,
    retaken numeric(39) NOT NULL,
    PRIMARY KEY (key_id, first_index),
    CHECK (0 <= first_index AND first_index <= next_index AND next_index <= end_index)
);

CREATE UNLOGGED TABLE winterleaf_sentinels_v2 (
    import_id bytea NOT NULL,
    table_file oid NOT NULL,
    server_started timestamptz NOT NULL
);

INSERT INTO winterleaf_ranges_v2 VALUES
    ('\x1111111111111111111111111111111111111111111111111111111111111111', 0, 10, 10,
        '7000000000000000000/00000001/5/16384/16384', 90731, '\x0000000000000000000000000000000a', false, true,
        '\x', 0),
    ('\x1111111111111111111111111111111111111111111111111111111111111111', 10, 17, 100,
        '7000000000000000000/00000001/5/16384/16384', 90745, '\x0000000000000000000000000000000b', false, true,
        '\x000000000000000c000000000000000e', 3),
    ('\x1111111111111111111111111111111111111111111111111111111111111111', 100, 100, 200,
        '7000000000000000000/00000001/5/16384/16384', 90750, '\x0000000000000000000000000000000c', true, true,
        '\x', 0);

INSERT INTO winterleaf_sentinels_v2 VALUES
    ('\x0000000000000000000000000000000b', 16390, '2026-01-01 00:00:00+00'),
    ('\x0000000000000000000000000000000c', 16390, '2026-01-01 00:00:00+00')

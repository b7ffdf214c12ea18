ALTER TABLE runs RENAME COLUMN settled TO cleaned_up;

-- The scope that began the run, if that has a name.
ALTER TABLE runs ADD COLUMN tenant TEXT;
CREATE INDEX runs_of_tenant ON runs (tenant, number) WHERE tenant IS NOT NULL;

-- While the run is suspended: when `recover` may end it, in microseconds since 1970. Otherwise 0.
ALTER TABLE runs ADD COLUMN suspended_until_us INTEGER NOT NULL DEFAULT 0;
DROP INDEX unsettled_runs;
CREATE INDEX open_runs ON runs (suspended_until_us) WHERE NOT cleaned_up;

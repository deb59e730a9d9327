-- After the second recovery.
DO $went_on$
BEGIN
  IF EXISTS (SELECT FROM pg_prepared_xact()) THEN
    RAISE 'a later start has a prepared transaction that recovery left out, or that was committed';
  END IF;
  IF to_regrole('walcrash_went_on') IS NULL THEN
    RAISE 'a transaction that committed after the recovery is lost in a second crash';
  END IF;
END $went_on$;


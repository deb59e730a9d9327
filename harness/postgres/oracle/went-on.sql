-- After the second recovery.
DO $went_on$
BEGIN
  IF to_regrole('walcrash_went_on') IS NULL THEN
    RAISE 'a transaction that committed after the recovery is lost in a second crash';
  END IF;
END $went_on$;


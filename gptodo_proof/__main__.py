from gptodo_proof.doors.main import main

raise SystemExit(main())

from gptodo_proof.cli.main import main

raise SystemExit(main())

from reprolib.suite.cli import main

raise SystemExit(main())

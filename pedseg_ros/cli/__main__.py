"""`python -m pedseg_ros.cli`."""

import sys

from pedseg_ros.cli.main import main

sys.exit(main())

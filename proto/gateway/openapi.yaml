openapiOptions:
  file:
    - file: eventvol/v1/calendar.proto # the merged document takes its title from the first file
      option:
        info:
          title: eventvol
          version: v1
        securityDefinitions:
          security:
            bearer:
              type: TYPE_API_KEY
              in: IN_HEADER
              name: Authorization
              description: '"Bearer TOKEN", if the server has tokens.'
        security:
          - securityRequirement:
              bearer: {}
